import shutil

import pytest
import yaml
from typer.testing import CliRunner

from tamis.cli.main import app
from tamis.core.bundle import Bundle
from tamis.core.engine import EngineUnavailable, WrongModel
from tamis.core.shipped import DEFAULT_MODEL, PIPELINES
from tamis.engines.pool import EnginePool
from tamis.engines.settings import EngineSettings
from tamis.errors import TamisError
from tests.servers.triton import TritonServer

BUNDLE = Bundle.open(DEFAULT_MODEL)


async def test_other_weights_are_never_taken_for_the_right_ones(triton):
    other = Bundle(BUNDLE.path, BUNDLE.manifest.model_copy(update={"window_tokens": 64}))
    async with EnginePool(triton.settings()) as engines:
        with pytest.raises(WrongModel, match=f"does not serve tamis-{other.digest}.*triton-repository"):
            await engines.get(other).check()
        with pytest.raises(EngineUnavailable, match="does not serve"):
            await engines.get(other).score(["Hello there."])


async def test_tls_and_outages(tmp_path, certificates):
    with TritonServer(tmp_path, tls=(certificates.cert, certificates.key)) as server:
        for wrong in (server.settings(), server.settings(triton_tls=True)):
            async with EnginePool(wrong) as engines:
                with pytest.raises(EngineUnavailable, match="TAMIS_TRITON_URL"):
                    await engines.get(BUNDLE).score(["Hello there."])

        async with EnginePool(server.settings(triton_tls=True, triton_ca_file=certificates.ca)) as engines:
            engine = engines.get(BUNDLE)
            assert (await engine.score(["Hello there."])).counts.tolist() == [1]
            for strike in (server.unload_model, server.kill):
                strike()
                with pytest.raises(EngineUnavailable):
                    for _ in range(1_000):
                        await engine.score(["Hello there."])


def test_a_certificate_without_tls_is_refused(monkeypatch, certificates):
    monkeypatch.setenv("TAMIS_TRITON_CA_FILE", str(certificates.ca))
    with pytest.raises(TamisError, match="TAMIS_TRITON_TLS"):
        EngineSettings.load()


def test_the_repository_gets_the_models_of_the_worker_s_pipelines(tmp_path, monkeypatch):
    """Also of a live and a candidate pipeline, which share a topic."""
    other = Bundle.open(shutil.copytree(DEFAULT_MODEL, tmp_path / "other"))
    other = Bundle(other.path, other.manifest.model_copy(update={"max_windows": 2}))
    other.save()
    candidate = yaml.safe_load((PIPELINES / "comments.yaml").read_text()) | {"model": str(other.path)}
    (tmp_path / "candidate.yaml").write_text(yaml.safe_dump(candidate))
    monkeypatch.setenv("TAMIS_PIPELINES", f"comments,{tmp_path / 'candidate.yaml'}")

    result = CliRunner().invoke(app, ["triton-repository", str(tmp_path / "models")], catch_exceptions=False)

    assert result.stdout.split() == [f"tamis-{bundle.digest}" for bundle in (BUNDLE, other)]
