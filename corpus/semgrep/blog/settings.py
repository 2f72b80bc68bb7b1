import os

# ok: debug-in-settings
DEBUG = os.environ.get("DEBUG") == "1"
ALLOWED_HOSTS = ["blog.example.com"]
