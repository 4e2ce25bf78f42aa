"""Webhooks: their payloads and their delivery."""
