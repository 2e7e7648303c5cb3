"""Who needs help, and with which sound. Each recording is tallied once, and reports only add up."""
