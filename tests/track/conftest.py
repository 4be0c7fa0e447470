from track.track_kit import tracker_fixture  # noqa: F401
