"""What users configure: digest.yml and the deployment's settings."""
