terraform {
  # For write-only attributes.
  required_version = ">= 1.11"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "7.33.0"
    }
  }
}

provider "google" {
  project        = var.project
  region         = var.region
  default_labels = { groundwell = var.name }
}
