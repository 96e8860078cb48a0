"""The service: ingest, API, webhook and pages over one `Store`."""
