terraform {
  required_version = ">= 1.4"

  required_providers {
    aws = {
      source = "hashicorp/aws"

      # Earlier versions call kms:DescribeKey for an object under a customer key, which the publisher policy denies.
      version = ">= 5.73"
    }
  }
}
