"""What speaks for a position. Each kind of evidence follows the protocol in contract.py."""
