"""A fake AWS: moto, behind layers that fill its gaps or misbehave on purpose. Run it with lab/python."""

from .call import Call, Json, Layer, Refusal
from .server import ACCOUNT, REGION, FakeAws, fake_aws

__all__ = ["ACCOUNT", "REGION", "Call", "FakeAws", "Json", "Layer", "Refusal", "fake_aws"]
