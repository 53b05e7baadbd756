"""Changes that span packages, each with its permission check and audit entry."""
