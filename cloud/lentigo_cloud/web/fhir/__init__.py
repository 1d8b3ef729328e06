"""A read-only FHIR R4 server, under /fhir."""
