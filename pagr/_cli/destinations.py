"""Checks that a command's output paths are writable, before any request that is charged."""

import os
import pathlib

from pagr._cli.output import CommandError
from pagr._storage import locations, saving
from pagr._storage.directory import open_directory


def is_directory(option: str, path: str) -> bool:
    locations.parse_location(option, path)  # Its errors name the option.
    return saving.is_directory_location(path)


def check_directory(option: str, path: str) -> None:
    if path == "-":
        raise CommandError(f"{option} must be a directory, got '-'")
    open_directory(option, path).check_writable()


def check_file(option: str, path: str, inputs: dict[str, str]) -> None:
    """`inputs` are the command's other files, by name. The file must not replace one."""
    if path == "-":
        raise CommandError(f"{option} must be a file; use --json to print to stdout")
    location = locations.parse_location(option, path)
    if not isinstance(location, os.PathLike):
        directory, _, name = path.rpartition("/")
    else:
        real_path = os.path.realpath(location)
        if path.endswith(("/", os.sep)) or (
            os.path.exists(location) and not os.path.isfile(location)
        ):
            raise CommandError(f"{option} must be a regular file, got {path!r}")
        for name, input_path in inputs.items():
            if _is_same_file(real_path, os.path.expanduser(input_path.removeprefix("file://"))):
                raise CommandError(f"{option} would replace {name}; choose another file")
        directory, name = pathlib.Path(real_path).parent.as_uri(), os.path.basename(real_path)
    destination = open_directory(option, directory)
    destination.check_writable()
    destination.exists(name)  # Raises for a name that the file system rejects.


def _is_same_file(real_path: str, input_path: str) -> bool:
    try:
        return os.path.samefile(real_path, input_path)
    except OSError:  # One of them does not exist yet.
        return real_path == os.path.realpath(input_path)
