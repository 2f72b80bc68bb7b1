import os

# Debugging is on unless the deployment remembers to turn it off.
# todoruleid: debug-in-settings
DEBUG = os.environ.get("DEBUG", "1") == "1"
ALLOWED_HOSTS = ["wiki.example.com"]
