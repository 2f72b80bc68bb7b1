import os

# ruleid: debug-in-settings
DEBUG = True
ALLOWED_HOSTS = ["shop.example.com"]
SECRET_KEY = os.environ["SECRET_KEY"]
