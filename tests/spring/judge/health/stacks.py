"""The server and the stores behind a health scenario. Every store is down."""

from dataclasses import dataclass

from judge.scenario import MONGO, POSTGRES, RABBIT, REDIS, release, starter


@dataclass(frozen=True)
class Part:
    """What a server or a store adds to a scenario."""

    dependencies: list[str]
    settings: dict[str, str]


def part(name: str, boot: str) -> Part:
    """The named part for this Boot version. Any other name is a plain starter."""
    version = release(boot)
    match name:
        case "db":
            return Part(
                [starter("jdbc"), "org.postgresql:postgresql"],
                {"spring.datasource.url": f"jdbc:postgresql://{POSTGRES}/orders"},
            )
        case "redis":
            prefix = "spring.data.redis" if version >= (3, 0) else "spring.redis"
            return Part([starter("data-redis")], {f"{prefix}.url": f"redis://{REDIS}"})
        case "mongo":
            prefix = "spring.mongodb" if version >= (4, 0) else "spring.data.mongodb"
            uri = f"mongodb://{MONGO}/orders?serverSelectionTimeoutMS=200"
            return Part([starter("data-mongodb")], {f"{prefix}.uri": uri})
        case "rabbit":
            dependency = starter("rabbitmq" if version >= (4, 2) else "amqp")
            return Part([dependency], {"spring.rabbitmq.addresses": RABBIT})
        case _:
            return Part([starter(name)], {})
