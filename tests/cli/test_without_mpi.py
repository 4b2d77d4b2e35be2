import pytest


def test_a_heed_without_mpi_refuses_to_be_a_rank(heed, tmp_path):
    if heed.json("info")["mpi"]:
        pytest.skip("this heed was built with MPI; ./run sanitize builds one without")
    error = heed.error("train", "gpt", "toy:stories", "--out", tmp_path / "run", env={"PMIX_RANK": "1"})
    assert "built without MPI" in error
    assert not (tmp_path / "run").exists()
