# One function. Each has a state of its own, so deploying one cannot touch another.

locals {
  id = "${var.name}-${var.function}"
}

resource "google_project_service" "needed" {
  for_each = toset([
    "artifactregistry", "cloudbuild", "cloudfunctions", "cloudresourcemanager", "iam", "logging",
    "run", "secretmanager", "storage",
  ])

  service = "${each.key}.googleapis.com"
  # The other functions use them too.
  disable_on_destroy = false
}

# It has no role on the project: it can read its own secrets and nothing else.
resource "google_service_account" "function" {
  account_id   = local.id
  display_name = "Runs ${local.id}"

  depends_on = [google_project_service.needed]
}

resource "google_secret_manager_secret" "key" {
  for_each = var.secret_fingerprints

  secret_id = "${local.id}-${replace(lower(trimprefix(each.key, "GROUNDWELL_")), "_", "-")}"
  replication {
    auto {}
  }

  depends_on = [google_project_service.needed]
}

resource "google_secret_manager_secret_version" "key" {
  for_each = var.secret_fingerprints

  secret = google_secret_manager_secret.key[each.key].id
  # The default serves `tofu destroy`, which is given no secrets.
  secret_data_wo         = lookup(var.secrets, each.key, "")
  secret_data_wo_version = each.value

  # The running revision needs the old version until the new revision has taken over.
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_secret_manager_secret_iam_member" "function" {
  for_each = var.secret_fingerprints

  secret_id = google_secret_manager_secret.key[each.key].id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.function.member
}

resource "google_cloudfunctions2_function" "function" {
  name     = local.id
  location = var.region

  build_config {
    runtime           = "python${replace(var.python_version, ".", "")}"
    entry_point       = "handle"
    service_account   = google_service_account.builder.name
    docker_repository = google_artifact_registry_repository.images.id

    source {
      storage_source {
        bucket = google_storage_bucket.source.name
        object = google_storage_bucket_object.bundle.name
      }
    }
  }

  service_config {
    service_account_email            = google_service_account.function.email
    timeout_seconds                  = var.timeout_seconds
    available_memory                 = "${var.memory_mb}Mi"
    available_cpu                    = var.memory_mb > 8192 ? "4" : var.memory_mb > 4096 ? "2" : "1"
    max_instance_request_concurrency = var.requests_per_instance
    max_instance_count               = ceil(var.max_requests / var.requests_per_instance)

    # One process with a thread for each request, however many cores the host shows.
    environment_variables = merge(var.environment, {
      WORKERS = "1"
      THREADS = tostring(var.requests_per_instance)
    })

    dynamic "secret_environment_variables" {
      for_each = var.secret_fingerprints
      iterator = secret

      content {
        key        = secret.key
        project_id = var.project
        secret     = google_secret_manager_secret.key[secret.key].secret_id
        # Not `latest`: a new version must start a new revision.
        version = google_secret_manager_secret_version.key[secret.key].version
      }
    }
  }

  depends_on = [
    google_artifact_registry_repository_iam_member.builder,
    google_project_iam_member.builder_logs,
    google_project_iam_member.builder_sources,
    google_secret_manager_secret_iam_member.function,
  ]
}

# Neither pg_net nor a browser has a Google identity. The function checks its callers itself.
resource "google_cloud_run_v2_service_iam_member" "public" {
  name     = google_cloudfunctions2_function.function.name
  location = var.region
  role     = "roles/run.invoker"
  member   = "allUsers"
}
