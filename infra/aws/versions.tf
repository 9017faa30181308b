terraform {
  # For write-only attributes.
  required_version = ">= 1.11"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

provider "aws" {
  region = var.region

  default_tags {
    tags = { groundwell = var.name }
  }
}
