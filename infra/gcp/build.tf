# Cloud Build turns the bundle into an image, under an account that can read no secret.

resource "google_storage_bucket" "source" {
  name                        = "${var.project}-${local.id}"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.needed]
}

# The function is built again when this name changes.
resource "google_storage_bucket_object" "bundle" {
  bucket = google_storage_bucket.source.name
  name   = "${var.bundle_sha256}.zip"
  source = var.bundle
}

resource "google_artifact_registry_repository" "images" {
  repository_id = local.id
  location      = var.region
  format        = "DOCKER"

  depends_on = [google_project_service.needed]
}

resource "google_service_account" "builder" {
  # An account's id has at most 30 characters.
  account_id   = "${var.name}-${split("-", var.function)[0]}-build"
  display_name = "Builds ${local.id}"

  depends_on = [google_project_service.needed]
}

resource "google_artifact_registry_repository_iam_member" "builder" {
  repository = google_artifact_registry_repository.images.name
  location   = var.region
  role       = "roles/artifactregistry.writer"
  member     = google_service_account.builder.member
}

resource "google_project_iam_member" "builder_logs" {
  project = var.project
  role    = "roles/logging.logWriter"
  member  = google_service_account.builder.member
}

# Google copies the bundle into buckets that it makes during the first deploy.
resource "google_project_iam_member" "builder_sources" {
  project = var.project
  role    = "roles/storage.objectViewer"
  member  = google_service_account.builder.member

  condition {
    title = "Function sources only"
    expression = join(" || ", [
      for prefix in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-"] :
      "resource.name.startsWith(\"projects/_/buckets/${prefix}\")"
    ])
  }
}
