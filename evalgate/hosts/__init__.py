"""Keeps one comment up to date on a pull request of GitHub or GitLab."""
