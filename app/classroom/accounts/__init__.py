"""Teachers' accounts: invitations, passwords and the cookie that signs them in."""
