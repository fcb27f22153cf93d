"""Each layer adds one kind of config source to a draft."""

from dataclasses import dataclass

from judge.binding.draft import PROFILES, SHUTDOWN, TIMEOUT, Draft
from judge.binding.profiles import choose_profiles, likely_profile
from judge.binding.values import settings, timeout
from judge.config_text import Document, flat, properties
from judge.scenario import release

PACKAGED_FOLDERS = ("", "", "config/")
EXTERNAL_FOLDERS = ("/app/", "/app/config/", "/app/config/a/", "/app/config/b/")
# Folders that look right, but that Spring does not search by default.
UNREAD_FOLDERS = ("/app/conf/", "/app/config/a/deep/", "/etc/orders/", "config/a/")
ON_PROFILE = "spring.config.activate.on-profile"
# Profile expressions. `{likely}` is usually active; the other two are any profile.
EXPRESSIONS = (
    "{likely}",
    "{likely}",
    "{likely}",
    "!{likely}",
    "!{second}",
    "{likely} & {second}",
    "{likely} | {second}",
    "{likely} & !{second}",
    "({likely} | {second}) & !{third}",
    "!({likely} & {second})",
    "{second},{likely}",
    "default",
)


@dataclass(frozen=True)
class ImportPlace:
    """A folder for an imported file, and one way for an import to name that folder."""

    folder: str
    prefix: str


IMPORT_PLACES = (
    ImportPlace(folder="", prefix="classpath:"),
    ImportPlace(folder="", prefix="classpath:/"),
    ImportPlace(folder="", prefix=""),
    ImportPlace(folder="/etc/orders/", prefix="file:/etc/orders/"),
    ImportPlace(folder="/etc/orders/", prefix="optional:file:/etc/orders/"),
    ImportPlace(folder="/app/extra/", prefix="file:./extra/"),
)


def add_file(draft: Draft, stem: str) -> str:
    """Adds a config file with shutdown settings, and returns its path."""
    path = draft.file_name(stem)
    for key, value in settings(draft, path).items():
        draft.set_in_file(path, key, value)
    return path


def packaged_file(draft: Draft) -> None:
    add_file(draft, draft.random.choice(PACKAGED_FOLDERS) + "application")


def external_files(draft: Draft) -> None:
    for _ in range(draft.random.randint(1, 3)):
        folders = UNREAD_FOLDERS if draft.chance(0.15) else EXTERNAL_FOLDERS
        add_file(draft, draft.random.choice(folders) + "application")


def launch_settings(draft: Draft) -> None:
    for _ in range(draft.random.randint(1, 3)):
        for key, value in settings(draft).items():
            draft.set_at_launch(key, value)


def misplaced_option(draft: Draft) -> None:
    """Passes the timeout to the program in a form that is not a `--` option."""
    option = f"{TIMEOUT}={draft.unique_number()}s"
    draft.scenario.args.append(draft.random.choice(["-D", "-", ""]) + option)


def profile_files(draft: Draft) -> None:
    choose_profiles(draft)
    for _ in range(draft.random.randint(2, 4)):
        folder = draft.random.choice(PACKAGED_FOLDERS * 2 + EXTERNAL_FOLDERS)
        add_file(draft, f"{folder}application-{likely_profile(draft)}")


def conditional_documents(draft: Draft) -> None:
    """Adds documents that apply only under some profile or cloud platform."""
    choose_profiles(draft)
    if draft.chance(0.7):
        path = draft.main_file()
    else:
        path = draft.file_name("/app/application")

    # Other layers add to the first document, so that one must have no condition.
    draft.set_in_file(path, "spring.application.name", "orders")
    for _ in range(draft.random.randint(1, 3)):
        draft.add_document(path, _conditions(draft) | settings(draft, path))

    if draft.chance(0.1):
        platform = draft.random.choice(["none", "heroku", "kubernetes"])
        draft.set_anywhere("spring.main.cloud-platform", platform)


def locations(draft: Draft) -> None:
    """Replaces or extends the places where Spring looks for config files."""
    key = draft.random.choice(["location", "additional-location"])
    count = draft.random.randint(1, 2)
    entries = [_location(draft, number) for number in range(count)]
    separator = draft.random.choice([",", ",", ";"])
    _set_mostly_at_launch(draft, f"spring.config.{key}", separator.join(entries))


def config_name(draft: Draft) -> None:
    """Adds files named `orders`, and asks Spring to read that name."""
    for folder in draft.random.sample(PACKAGED_FOLDERS + EXTERNAL_FOLDERS, 2):
        add_file(draft, f"{folder}orders")
    names = draft.random.choice(["orders", "application,orders", "orders,application"])
    _set_mostly_at_launch(draft, "spring.config.name", names)


def imports(draft: Draft) -> None:
    """Adds one or two sources through `spring.config.import`."""
    makers = [_imported_file] * 3 + [_config_tree] * 2 + [_hinted_file, _absent_file]
    # The `env:` prefix came with Boot 3.5.
    if release(draft.scenario.boot) >= (3, 5):
        makers.append(_imported_variable)

    # Each maker adds a source, and returns the entry that imports it.
    entries = []
    for number in range(draft.random.randint(1, 2)):
        make_source = draft.random.choice(makers)
        entries.append(make_source(draft, number))

    if draft.chance(0.3):
        draft.set_at_launch("spring.config.import", entries)
    else:
        draft.set_in_file(draft.main_file(), "spring.config.import", entries)


def _set_mostly_at_launch(draft: Draft, key: str, value: str) -> None:
    """Sets a key that steers the search for files, and so comes too late in one."""
    if draft.chance(0.2):
        draft.set_anywhere(key, value)
    else:
        draft.set_at_launch(key, value)


def _conditions(draft: Draft) -> Document:
    """The `spring.config.activate` keys of one document. There may be none."""
    likely = likely_profile(draft)
    second, third = draft.random.sample(PROFILES, 2)

    conditions: Document = {}
    if draft.chance(0.75):
        template = draft.random.choice(EXPRESSIONS)
        if draft.chance(0.15):
            conditions[ON_PROFILE] = [likely, second]
        else:
            conditions[ON_PROFILE] = template.format(
                likely=likely, second=second, third=third
            )

    if draft.chance(0.3):
        platform = draft.random.choice(["kubernetes"] * 3 + ["KUBERNETES", "heroku"])
        conditions["spring.config.activate.on-cloud-platform"] = platform
    return conditions


def _location(draft: Draft, number: int) -> str:
    """Adds the files of one config location, and returns the entry that names it."""
    folder = f"/etc/orders/set{number}/"
    forms = ["file", "packaged", "absent", "wildcard", "relative", "folder", "folder"]
    match draft.random.choice(forms):
        case "file":
            return "file:" + add_file(draft, f"{folder}custom")
        case "packaged":
            return "classpath:/" + add_file(draft, f"custom{number}")
        case "absent":
            return f"optional:file:{folder}"
        case "wildcard":
            add_file(draft, f"{folder}a/application")
            add_file(draft, f"{folder}b/application")
            return f"file:{folder}*/"
        case "relative":
            add_file(draft, f"/app/set{number}/application")
            prefix = draft.random.choice(["file:./", "./", "file:"])
            return f"{prefix}set{number}/"
        case _:
            add_file(draft, f"{folder}application")
            if draft.chance(0.5):
                choose_profiles(draft)
                add_file(draft, f"{folder}application-{likely_profile(draft)}")
            return draft.random.choice(["file:", "optional:file:", ""]) + folder


def _imported_file(draft: Draft, number: int) -> str:
    """A plain file, which may import another and may have a variant for a profile."""
    place = draft.random.choice(IMPORT_PLACES)
    path = add_file(draft, f"{place.folder}extra{number}")

    if draft.chance(0.25):
        sibling = add_file(draft, f"{place.folder}nested{number}")
        relative = sibling.removeprefix(place.folder)
        draft.set_in_file(path, "spring.config.import", relative)

    if draft.chance(0.25):
        choose_profiles(draft)
        stem, _, extension = path.rpartition(".")
        variant = f"{stem}-{likely_profile(draft)}.{extension}"
        draft.set_in_file(variant, TIMEOUT, timeout(draft, variant))

    return place.prefix + path.removeprefix(place.folder)


def _hinted_file(draft: Draft, number: int) -> str:
    """A file with no extension, whose format the import gives in brackets."""
    path = f"/etc/orders/settings{number}"
    draft.add_document(path, settings(draft))
    return f"file:{path}[.yaml]"


def _absent_file(_draft: Draft, number: int) -> str:
    return f"optional:file:/etc/orders/absent{number}.yml"


def _imported_variable(draft: Draft, number: int) -> str:
    """An environment variable that holds the text of a properties file."""
    name = f"EXTRA_SETTINGS{number}"
    draft.scenario.env[name] = properties(settings(draft), draft.random)
    return f"env:{name}"


def _config_tree(draft: Draft, number: int) -> str:
    """A folder with one file for each key, as a mounted ConfigMap has."""
    root = f"/mnt/tree{number}/"
    if draft.chance(0.25):
        folder = f"{root}orders/"
        pattern = f"{root}*/"
    else:
        folder = pattern = root

    for key, value in settings(draft).items():
        name = key.replace(".", "/") if draft.chance(0.4) else draft.spell(key)
        draft.write(folder + name, flat(value) + draft.random.choice(["", "\n"]))
    # In a tree this file is one more key, and its text is not read as properties.
    if draft.chance(0.1):
        draft.write(f"{folder}application.properties", f"{SHUTDOWN}=graceful\n")

    optional = draft.random.choice(["", "optional:"])
    return f"{optional}configtree:{pattern}"


LAYERS = (
    packaged_file,
    *(external_files, launch_settings, profile_files, conditional_documents) * 3,
    *(imports, imports, locations) * 2,
    config_name,
    misplaced_option,
)
