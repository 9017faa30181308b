"""Reports the routes and tables that could not be read, so that the blueprint's lists are not taken
as complete.
"""

from collections.abc import Iterator

from groundwell.engine.blueprint.data_models import has_stored_models
from groundwell.engine.blueprint.project import Project
from groundwell.engine.blueprint.routes import Routes
from groundwell.engine.blueprint.schema import unread_migrations
from groundwell.engine.wording import some_of

_SERVERS = (
    "aiohttp bottle django falcon fastapi flask litestar pyramid sanic starlette tornado"
    " @adonisjs/core @hapi/hapi @nestjs/core @remix-run/react @tanstack/react-router elysia express"
    " fastify hono koa next nuxt grape hanami roda sinatra actix-web axum rocket warp"
    " io.ktor io.micronaut io.javalin io.vertx"
)
_ORMS = (
    "peewee pony sqlalchemy sqlmodel tortoise @mikro-orm/core drizzle-orm knex kysely mongoose"
    " sequelize typeorm sequel diesel sea-orm gorm.io/gorm entgo.io/ent org.hibernate org.jooq"
    " org.mybatis"
)
_MOST_NAMED = 4


def gaps(project: Project, routes: Routes) -> Iterator[str]:
    unread_routes = routes.not_understood
    if not any(routes.found.values()):
        unread_routes = unread_routes or _imported(project, _SERVERS)
    if unread_routes:
        yield f"Routes not understood, and so missing: {some_of(unread_routes, _MOST_NAMED)}."
    tables = unread_migrations(project.code)
    if not any(each.kind == "table" for each in project.sql_objects):
        tables += _imported(project, _ORMS)
    if tables and not has_stored_models(project):
        yield f"Schema not understood, so tables may be missing: {some_of(tables, _MOST_NAMED)}."


def _imported(project: Project, packages: str) -> list[str]:
    """Which of `packages` the project imports.

    Empty when only a folder is described, since a folder may import a framework and declare nothing
    with it.
    """
    # Also count unresolved imports: Ruby's gems appear only there, since Gemfiles are not read.
    required = {
        name.partition("/")[0] for path in project.code for name in project.graph.unresolved[path]
    }
    found = [] if project.folder else sorted({*project.importers, *required} & {*packages.split()})
    return [f"any of {package}" for package in found]
