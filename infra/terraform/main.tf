data "aws_ssm_parameter" "deployment" {
  name = "/userdata-drift/deployment"
}

data "aws_caller_identity" "current" {}

locals {
  bucket = jsondecode(nonsensitive(data.aws_ssm_parameter.deployment.value)).bucket
  key    = "desired/${var.name}"

  inputs   = compact([var.user_data, var.user_data_base64, var.script])
  content  = join("", local.inputs)
  unfolded = replace(local.content, "/[\r\n]/", "")

  # aws_instance decodes a user_data that happens to be valid base64, so the same is done here.
  is_base64      = can(regex("^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$", local.unfolded))
  content_base64 = local.is_base64 ? local.unfolded : base64encode(local.content)
  size           = floor(length(replace(local.content_base64, "=", "")) * 3 / 4)

  # Releases from before issensitive() tell by refusing nonsensitive() for any other value. Terraform 1.7 does
  # neither, so there everything counts as sensitive. Content that is not known yet makes the answer wait for it.
  is_marked    = try(issensitive(local.content), can(nonsensitive(local.content)))
  is_sensitive = nonsensitive(sensitive(local.content == "" ? false : local.is_marked || var.sensitive))

  labels = {
    "release"           = var.release
    "terraform-address" = var.address
    "published-by"      = terraform_data.publisher.input
    "sensitive"         = local.is_sensitive ? "true" : null

    # For the -replace command, which would otherwise act on whichever workspace its reader has selected.
    "terraform-workspace" = var.address == null || terraform.workspace == "default" ? null : terraform.workspace

    # The provider never reads an object's content back. It notices another's version by the loss of this label.
    "managed-by" = "terraform"
  }

  # S3 metadata travels in HTTP headers, which carry only ASCII.
  metadata = {
    for key, value in local.labels : key => replace(urlencode(value), "+", "%20") if value != null && value != ""
  }
}

# Holds the caller until there is something new to publish, so a colleague's plan shows no change.
resource "terraform_data" "publisher" {
  input            = data.aws_caller_identity.current.arn
  triggers_replace = [var.name, var.release, var.address, sha256(local.content_base64)]

  lifecycle {
    ignore_changes = [input]
  }
}

resource "aws_s3_object" "desired" {
  bucket         = local.bucket
  key            = local.key
  content_base64 = local.content_base64
  metadata       = local.metadata

  # An object takes ten tags at most, which a provider's default tags can exceed.
  override_provider {
    default_tags {
      tags = {}
    }
  }

  lifecycle {
    # Under a depends_on, the bucket is unknown until apply. That would replace the object and delete its versions.
    ignore_changes = [bucket]

    postcondition {
      condition     = self.bucket == local.bucket
      error_message = "The deployment has a new bucket. Run \"terraform state rm\" on this module call, then apply again."
    }

    precondition {
      condition     = length(local.inputs) == 1 && local.size > 0
      error_message = "Set exactly one of user_data, user_data_base64 and script, and not to an empty string."
    }

    precondition {
      condition     = var.user_data_base64 == null || local.is_base64
      error_message = "user_data_base64 is not base64. Pass plain text as user_data."
    }

    precondition {
      condition     = var.script != null || local.size <= 16384
      error_message = "EC2 takes at most 16,384 bytes of user data. Compress it with base64gzip(), or use a thin bootstrap."
    }

    precondition {
      condition     = local.size <= 1048576
      error_message = "A desired version holds at most 1 MiB. Let the script download the rest."
    }

    precondition {
      condition     = length(jsonencode(local.metadata)) <= 2048
      error_message = "S3 takes at most 2 KB of metadata. Shorten release or address."
    }
  }
}
