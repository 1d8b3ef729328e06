"""Our speed beside the usual way, measured in one run. `docs/performance.md` has the method."""
