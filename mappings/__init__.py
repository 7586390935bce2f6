"""Index definitions for the search server, and Kibana's saved objects."""
