"""A layer that plays EKS's update of a managed node group."""

from dataclasses import dataclass, field

from fake_aws import Call, Json


@dataclass
class Updates:
    requests: list[Json] = field(default_factory=list)
    # The last update. A story ends it.
    update: Json = field(default_factory=dict)

    def __call__(self, call: Call) -> Json | None:
        if call.name == "eks:UpdateNodegroupVersion":
            self.requests.append(call.params)
            self.update = {"id": f"update-{len(self.requests)}", "type": "VersionUpdate", "status": "InProgress"}
        if call.name in ("eks:UpdateNodegroupVersion", "eks:DescribeUpdate"):
            return {"update": self.update}
        if call.name == "eks:ListUpdates":
            return {"updateIds": [self.update["id"]]}
        if call.name == "eks:DescribeNodegroup" and self.update.get("status") == "InProgress":
            return {"nodegroup": call.onward()["nodegroup"] | {"status": "UPDATING"}}
        return None
