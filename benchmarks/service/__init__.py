"""The service, measured through HTTP on real Redis, MinIO and PostgreSQL, and embedded."""
