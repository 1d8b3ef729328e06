"""From the broker into the database, in batches, with a receipt after each commit."""
