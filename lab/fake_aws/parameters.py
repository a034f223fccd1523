"""What every account has and moto lacks: the parameters that name AWS's images, and a default EBS key."""

import hashlib

from .call import Call, Json


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def built_in(call: Call) -> Json | None:
    if call.name == "ec2:GetEbsDefaultKmsKeyId":
        return {"KmsKeyId": "alias/aws/ebs"}
    if call.service != "ssm" or call.action != "GetParameter" or not call.params["Name"].startswith("/aws/service/"):
        return None
    name = call.params["Name"]
    value = f"ami-0{digest(name)[:16]}" if name.endswith("image_id") else "1.34.1-20260101"
    arn = f"arn:aws:ssm:{call.region}::parameter{name}"
    return {"Parameter": {"Name": name, "ARN": arn, "Type": "String", "Value": value, "Version": 1}}
