-- Runs once, when Postgres starts on an empty volume.
create database temporal;
create database temporal_visibility;
