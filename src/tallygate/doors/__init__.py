"""Protocol adapters. A door parses and relays; it decides nothing."""
