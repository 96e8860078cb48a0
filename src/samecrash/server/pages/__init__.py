"""The pages, rendered on the server."""

from samecrash.server.pages import bucket, changes, listing, login, lookup, review

routers = [module.router for module in (listing, bucket, changes, lookup, review, login)]
