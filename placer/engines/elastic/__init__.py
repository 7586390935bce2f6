"""The engine on a search server: Elasticsearch or OpenSearch."""
