"""The report's content security policy. It carries it, and the service sends it too."""

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
