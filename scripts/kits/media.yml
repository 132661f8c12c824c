# The kit for video and sound.
channels:
  - conda-forge
dependencies:
  - ffmpeg=9.0.2
  - yt-dlp=2026.3.17
  - python=3.13
  - pip
