# Every way of declaring an instance that rendering covers. All but `steady` follow var.release.

variable "release" {
  type = string
}

variable "word" {
  default   = "correct-horse"
  sensitive = true
}

variable "ami" {
  default = "ami-12c6146b"
}

provider "aws" {
  alias  = "abroad"
  region = "eu-west-1"
}

locals {
  launch = { ami = var.ami, type = "t3.micro" }
  script = "#!/bin/sh\necho \"${terraform.workspace} runs release ${var.release}\"\n"
}

resource "aws_instance" "web" {
  for_each      = toset(["a", "b \"c\""])
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = templatefile("../../scripts/boot.sh.tftpl", { name = each.key, release = var.release })
  tags          = { Role = "web" }

  lifecycle {
    ignore_changes = [user_data]
  }
}

resource "aws_instance" "steady" {
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = <<-SH
    #!/bin/sh
    echo "héllo $${HOME} \n ${aws_instance.web["a"].private_ip} ${basename(path.cwd)}" # not a comment of HCL
    %{for port in [80, 443]~}
    open ${port}
    %{endfor~}
  SH

  lifecycle {
    ignore_changes = [user_data]
  }
}

resource "aws_instance" "database" {
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = "${local.script}greet ${var.word}\n"

  lifecycle {
    ignore_changes  = all
    prevent_destroy = true
  }
}

resource "aws_instance" "abroad" {
  provider      = aws.abroad
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = base64encode(local.script)

  lifecycle {
    ignore_changes = [user_data]
  }
}

resource "aws_instance" "overridden" {
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = "#!/bin/sh\necho replaced by the override\n"
}

resource "aws_spot_instance_request" "batch" {
  ami                  = var.ami
  instance_type        = "t3.micro"
  wait_for_fulfillment = true
  user_data            = local.script

  lifecycle {
    ignore_changes = all
  }
}

module "worker" {
  for_each = toset(["x"])
  source   = "../../modules/worker"
  release  = var.release
  token    = sensitive("zq7")
  launch   = local.launch
}

module "downloaded" {
  source     = "git::file://DOWNLOADED"
  user_data  = local.script
  launch     = local.launch
  depends_on = [module.worker]
}
