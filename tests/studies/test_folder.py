import errno
import fcntl

import pytest
import yaml

from statewise.errors import InputError
from statewise_studies.planner.folder import job_environment, lock_folder


def test_a_second_lock_is_refused(tmp_path):
    assert lock_folder(tmp_path) is None
    with pytest.raises(InputError, match="Another run"):
        lock_folder(tmp_path)


def test_a_file_system_without_locks_gives_a_warning_and_no_error(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    assert "only one run" in lock_folder(tmp_path)


def test_the_jobs_conda_environment_has_every_dependency_and_no_relative_path(root, tmp_path):
    *conda, pip = yaml.safe_load((root / "environment.yml").read_text())["dependencies"]
    expected = [*conda, {"pip": [line for line in pip["pip"] if line != "--editable ."]}]
    assert yaml.safe_load(job_environment(root / "environment.yml", tmp_path).read_text())["dependencies"] == expected
