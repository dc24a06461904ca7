variable "release" {}
variable "token" {}
variable "launch" {}

resource "aws_instance" "counted" {
  count         = 2
  ami           = var.launch.ami
  instance_type = var.launch.type
  user_data     = templatefile("${path.module}/../../scripts/boot.sh.tftpl", { name = count.index, release = var.release })

  lifecycle {
    ignore_changes = [user_data]
  }
}

# The token is too short to search for, and loses its mark in the data source.
data "cloudinit_config" "boot" {
  part {
    content_type = "text/x-shellscript"
    content      = "#!/bin/sh\njoin ${var.token} ${var.release}\n"
  }
}

resource "aws_instance" "gzipped" {
  ami              = var.launch.ami
  instance_type    = var.launch.type
  user_data_base64 = data.cloudinit_config.boot.rendered

  lifecycle {
    ignore_changes = [user_data_base64]
  }
}
