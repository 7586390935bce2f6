"""CSV, TSV, Excel, Parquet, JSON and DataFrames, as rows of cells."""
