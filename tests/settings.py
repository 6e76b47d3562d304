"""The site's own settings, with what makes tests quick and repeatable."""

from crowdsite.settings import *  # noqa: F403
