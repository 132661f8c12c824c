# Run in the kit's folder, once its packages are there.
expose ffmpeg ffprobe yt-dlp
