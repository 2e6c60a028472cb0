"""One set of settings. What differs between installations comes from the environment."""

from config.settings.logs import *  # noqa: F403
from config.settings.outside import *  # noqa: F403
from config.settings.place import *  # noqa: F403
from config.settings.security import *  # noqa: F403
from config.settings.site import *  # noqa: F403
from config.settings.stores import *  # noqa: F403
