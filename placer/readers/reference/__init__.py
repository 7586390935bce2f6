"""Reference data: GeoNames dumps and climate records."""
