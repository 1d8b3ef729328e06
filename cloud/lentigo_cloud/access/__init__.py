"""Who may call the cloud, and the record of what they did."""
