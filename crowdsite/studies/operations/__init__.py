"""Running a site: backups, upgrades and demos."""
