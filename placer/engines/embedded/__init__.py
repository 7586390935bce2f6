"""An index as a folder of memory-mapped arrays."""
