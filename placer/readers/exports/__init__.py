"""One format a file: each maps its records to raw fields, for `cleaning`."""
