"""Django's settings, from the environment."""

SECRET_KEY = "x"
INSTALLED_APPS = ["crowdsite.studies", "mining", "filtering"]
