"""Puts recorded instances and object versions back, with the ids and times that AWS itself would choose."""

import base64
from datetime import UTC, datetime
from unittest import mock

import instances
from moto.core import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.core.types import Base64EncodedString
from moto.ec2 import ec2_backends
from moto.s3 import s3_backends


def moment(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).replace(tzinfo=None)


def instance(region, image, recorded):
    user_data = Base64EncodedString(base64.b64encode(recorded["userData"].encode()).decode())
    announced = len(instances.changes)
    with (
        mock.patch("moto.ec2.models.instances.random_instance_id", lambda: recorded["id"]),
        mock.patch("moto.ec2.models.elastic_block_store.random_volume_id", lambda: recorded["rootVolumeId"]),
    ):
        [restored] = (
            ec2_backends[ACCOUNT][region]
            .run_instances(
                image,
                1,
                user_data,
                [],
                region_name=region,
                instance_type="t3.micro",
                is_instance_type_default=False,
                associate_public_ip=False,
                tags={"instance": recorded["tags"]},
            )
            .instances
        )
    instances.enter(restored, recorded["state"])
    del instances.changes[announced:]
    restored._reason = recorded["stateReason"]
    restored.launch_time = moment(recorded["launchedAt"])
    restored.nics[0].attach_time = moment(recorded["firstLaunchedAt"])
    restored.platform_details = "Linux/UNIX"
    if "profileArn" in recorded:
        restored.iam_instance_profile = {"Arn": recorded["profileArn"]}


def object_version(bucket, recorded):
    backend = s3_backends[ACCOUNT]["aws"]
    restored = backend.put_object(bucket, recorded["key"], recorded["body"].encode(), disable_notification=True)
    restored._version_id = recorded["versionId"]
    restored.last_modified = moment(recorded["at"])
    restored.set_metadata({f"x-amz-meta-{name}": value for name, value in recorded["metadata"].items()})
