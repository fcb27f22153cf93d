"""Each layer adds one kind of config source to a draft."""

from judge.binding.draft import PROFILES, SHUTDOWN, TIMEOUT, Draft
from judge.binding.values import settings, timeout
from judge.config_text import Document, Value, flat, properties
from judge.scenario import release

PACKAGED_FOLDERS = ("", "", "config/")
EXTERNAL_FOLDERS = ("/app/", "/app/config/", "/app/config/a/", "/app/config/b/")
UNREAD_FOLDERS = ("/app/conf/", "/app/config/a/deep/", "/etc/orders/", "config/a/")
ON_PROFILE = "spring.config.activate.on-profile"
EXPRESSIONS = (
    *("{0}", "{0}", "{0}", "!{0}", "!{1}", "{0} & {1}", "{0} | {1}", "{0} & !{1}"),
    *("({0} | {1}) & !{2}", "!({0} & {1})", "{1},{0}", "default"),
)


def add_file(draft: Draft, stem: str) -> str:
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
    option = f"{TIMEOUT}={draft.unique_number()}s"
    draft.scenario.args.append(draft.random.choice(["-D", "-", ""]) + option)


def profile_files(draft: Draft) -> None:
    _choose_profiles(draft)
    for _ in range(draft.random.randint(2, 4)):
        folder = draft.random.choice(PACKAGED_FOLDERS * 2 + EXTERNAL_FOLDERS)
        add_file(draft, f"{folder}application-{_likely_profile(draft)}")


def conditional_documents(draft: Draft) -> None:
    _choose_profiles(draft)
    path = draft.main_file() if draft.chance(0.7) else draft.file_name("/app/application")
    draft.set_in_file(path, "spring.application.name", "orders")
    for _ in range(draft.random.randint(1, 3)):
        draft.add_document(path, _conditions(draft) | settings(draft, path))
    if draft.chance(0.1):
        platform = draft.random.choice(["none", "heroku", "kubernetes"])
        draft.set_anywhere("spring.main.cloud-platform", platform)


def locations(draft: Draft) -> None:
    key = draft.random.choice(["location", "additional-location"])
    entries = [_location(draft, n) for n in range(draft.random.randint(1, 2))]
    value = draft.random.choice([",", ",", ";"]).join(entries)
    # In a file the key comes too late to have any effect.
    place = draft.set_anywhere if draft.chance(0.2) else draft.set_at_launch
    place(f"spring.config.{key}", value)


def config_name(draft: Draft) -> None:
    for folder in draft.random.sample(PACKAGED_FOLDERS + EXTERNAL_FOLDERS, 2):
        add_file(draft, f"{folder}orders")
    names = draft.random.choice(["orders", "application,orders", "orders,application"])
    place = draft.set_anywhere if draft.chance(0.2) else draft.set_at_launch
    place("spring.config.name", names)


def imports(draft: Draft) -> None:
    makers = [_imported_file] * 3 + [_config_tree] * 2 + [_hinted_file, _absent_file]
    if release(draft.scenario.boot) >= (3, 5):
        makers.append(_imported_variable)
    count = draft.random.randint(1, 2)
    entries = [draft.random.choice(makers)(draft, n) for n in range(count)]
    if draft.chance(0.3):
        draft.set_at_launch("spring.config.import", entries)
    else:
        draft.set_in_file(draft.main_file(), "spring.config.import", entries)


def _likely_profile(draft: Draft) -> str:
    unlikely = (*PROFILES, "default")
    return draft.random.choice(draft.profiles if draft.chance(0.75) else unlikely)


def _choose_profiles(draft: Draft) -> None:
    first, last = draft.profiles[0], draft.profiles[-1]
    match draft.random.randrange(9):
        case 0:
            draft.set_anywhere("spring.profiles.default", draft.profiles)
        case 1:
            draft.set_anywhere("spring.profiles.include", [first])
            draft.set_anywhere("spring.profiles.active", last)
        case 2:
            draft.set_anywhere("spring.profiles.group.live", draft.profiles)
            key = draft.random.choice(["active", "active", "include", "default"])
            draft.set_anywhere(f"spring.profiles.{key}", "live")
        case 3:
            draft.set_in_file(draft.main_file(), "spring.profiles.active", first)
            draft.set_at_launch("spring.profiles.active", last)
        case 4:
            if draft.chance(0.5):
                draft.scenario.env["STAGE"] = last
            draft.set_anywhere("spring.profiles.active", f"${{STAGE:{first}}}")
        case 5:
            draft.set_in_file(draft.main_file(), "spring.profiles.include", first)
            draft.set_at_launch("spring.profiles.include", last)
        case 6:
            draft.profiles = ["default"]
        case _:
            draft.set_anywhere("spring.profiles.active", draft.profiles)


def _conditions(draft: Draft) -> Document:
    names = [_likely_profile(draft), *draft.random.sample(PROFILES, 2)]
    conditions: Document = {}
    if draft.chance(0.75):
        expression: Value = draft.random.choice(EXPRESSIONS).format(*names)
        conditions[ON_PROFILE] = names[:2] if draft.chance(0.15) else expression
    if draft.chance(0.3):
        platform = draft.random.choice(["kubernetes"] * 3 + ["KUBERNETES", "heroku"])
        conditions["spring.config.activate.on-cloud-platform"] = platform
    return conditions


def _location(draft: Draft, number: int) -> str:
    folder = f"/etc/orders/set{number}/"
    match draft.random.randrange(7):
        case 0:
            return "file:" + add_file(draft, f"{folder}custom")
        case 1:
            return "classpath:/" + add_file(draft, f"custom{number}")
        case 2:
            return f"optional:file:{folder}"
        case 3:
            add_file(draft, f"{folder}a/application")
            add_file(draft, f"{folder}b/application")
            return f"file:{folder}*/"
        case 4:
            add_file(draft, f"/app/set{number}/application")
            return f"{draft.random.choice(['file:./', './', 'file:'])}set{number}/"
        case _:
            add_file(draft, f"{folder}application")
            if draft.chance(0.5):
                _choose_profiles(draft)
                add_file(draft, f"{folder}application-{_likely_profile(draft)}")
            return draft.random.choice(["file:", "optional:file:", ""]) + folder


def _imported_file(draft: Draft, number: int) -> str:
    folder, prefix = draft.random.choice(
        [
            ("", "classpath:"),
            ("", "classpath:/"),
            ("", ""),
            ("/etc/orders/", "file:/etc/orders/"),
            ("/etc/orders/", "optional:file:/etc/orders/"),
            ("/app/extra/", "file:./extra/"),
        ]
    )
    path = add_file(draft, f"{folder}extra{number}")
    stem, _, extension = path.rpartition(".")
    if draft.chance(0.25):
        sibling = add_file(draft, f"{folder}nested{number}").removeprefix(folder)
        draft.set_in_file(path, "spring.config.import", sibling)
    if draft.chance(0.25):
        _choose_profiles(draft)
        variant = f"{stem}-{_likely_profile(draft)}.{extension}"
        draft.set_in_file(variant, TIMEOUT, timeout(draft, variant))
    return prefix + path.removeprefix(folder)


def _hinted_file(draft: Draft, number: int) -> str:
    path = f"/etc/orders/settings{number}"
    draft.add_document(path, settings(draft))
    return f"file:{path}[.yaml]"


def _absent_file(_draft: Draft, number: int) -> str:
    return f"optional:file:/etc/orders/absent{number}.yml"


def _imported_variable(draft: Draft, number: int) -> str:
    name = f"EXTRA_SETTINGS{number}"
    draft.scenario.env[name] = properties(settings(draft), draft.random)
    return f"env:{name}"


def _config_tree(draft: Draft, number: int) -> str:
    root = f"/mnt/tree{number}/"
    has_wildcard = draft.chance(0.25)
    folder = f"{root}orders/" if has_wildcard else root
    for key, value in settings(draft).items():
        name = key.replace(".", "/") if draft.chance(0.4) else draft.spell(key)
        draft.write(folder + name, flat(value) + draft.random.choice(["", "\n"]))
    if draft.chance(0.1):
        draft.write(f"{folder}application.properties", f"{SHUTDOWN}=graceful\n")
    optional = draft.random.choice(["", "optional:"])
    return f"{optional}configtree:{root}{'*/' if has_wildcard else ''}"


LAYERS = (
    packaged_file,
    *(external_files, launch_settings, profile_files, conditional_documents) * 3,
    *(imports, imports, locations) * 2,
    config_name,
    misplaced_option,
)
