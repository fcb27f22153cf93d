//! Container → image build → module, with the evidence for each link.

mod names;
mod sources;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::names::Names;
pub use self::sources::{Source, Sources};
use crate::build::recipes::{Author, Builder, DockerBuild, Recipe};
use crate::context::names_image;
use crate::image::{Program, public};
use crate::kubernetes::{Container, Workload};
use crate::shell::Invocation;
use crate::source::{Span, Store, UNKNOWN, paths};
use crate::syntax::image_name::ImageName;

#[derive(Clone)]
pub struct Link<'a> {
    pub source: Source<'a>,
    pub evidence: &'static str,
    pub at: Span,
}

/// One container that looks for its source.
struct Seeker<'a> {
    workload: &'a Workload<'a>,
    container: &'a Container,
    /// The image's last name in lower case, or `None` if a placeholder hides it.
    name: Option<String>,
}

fn last_name(image: &str) -> Option<String> {
    // A placeholder in front is taken for the registry.
    let name = ImageName::new(image)
        .last_name()
        .trim_start_matches(UNKNOWN)
        .to_ascii_lowercase();
    (name.starts_with(char::is_alphanumeric) && !name.contains(UNKNOWN)).then_some(name)
}

/// The link of each container of each workload, in order.
pub fn link<'a>(
    sources: &Sources<'a>,
    recipes: &[Recipe],
    workloads: &[Workload],
) -> Vec<Option<Link<'a>>> {
    let containers = workloads.iter().flat_map(|workload| {
        workload
            .containers
            .iter()
            .map(move |container| (workload, container))
    });
    let seekers: Vec<Seeker> = containers
        .map(|(workload, container)| Seeker {
            workload,
            container,
            name: last_name(&container.image),
        })
        .collect();
    let (mut by_image, mut by_service) = (
        FxHashMap::<String, Vec<&Recipe>>::default(),
        FxHashMap::default(),
    );
    for (name, recipe) in recipes
        .iter()
        .filter_map(|recipe| Some((last_name(&recipe.image)?, recipe)))
    {
        let index = if recipe.author == Author::ComposeService {
            &mut by_service
        } else {
            &mut by_image
        };
        index.entry(name).or_default().push(recipe);
    }
    let names = Names::new(sources);
    let stated = |seeker: &Seeker| {
        configured(sources, seeker)
            .or_else(|| from_recipe(sources, seeker, by_image.get(seeker.name.as_ref()?)?))
    };
    let mut links: Vec<_> = seekers
        .par_iter()
        .map(|seeker| stated(seeker).or_else(|| names.exact(seeker)))
        .collect();

    let is_open = |index: usize, links: &[Option<Link>]| {
        let image = &seekers[index].container.image;
        links[index].is_none()
            && !public::is_public(image)
            && !public::is_helper(image)
            && !public::is_data_store(image)
    };
    let open: Vec<usize> = (0..seekers.len())
        .filter(|&index| is_open(index, &links))
        .collect();
    if open.is_empty() {
        return links;
    }
    let names = names.with_application_names();
    for &index in &open {
        let seeker = &seekers[index];
        links[index] = names
            .exact(seeker)
            .or_else(|| from_recipe(sources, seeker, by_service.get(seeker.name.as_ref()?)?));
    }
    let claimed: FxHashSet<&str> = links
        .iter()
        .flatten()
        .flat_map(|link| link.source.places(sources))
        .collect();
    let open: Vec<usize> = open
        .into_iter()
        .filter(|&index| links[index].is_none())
        .collect();
    let mut lodgers = FxHashMap::<&str, FxHashSet<&str>>::default();
    for seeker in open.iter().map(|&index| &seekers[index]) {
        lodgers
            .entry(sources.home_of(seeker.workload.home).unwrap_or(""))
            .or_default()
            .insert(seeker.identity());
    }
    let similar = names.similar(&claimed);
    for &index in &open {
        let seeker = &seekers[index];
        let by_affix = similar.find(seeker);
        let home = sources.home_of(seeker.workload.home).filter(|home| {
            !claimed.contains(home) && lodgers[home].len() == 1 && !seeker.runs_only_tools()
        });
        let lies_deeper = |link: &Link| {
            home.is_none_or(|home| {
                link.source
                    .places(sources)
                    .all(|place| paths::is_within(place, home))
            })
        };
        let by_place = || {
            Some(seeker.link(
                sources.of_folder(home?, seeker.container)?,
                "the manifest lies inside the module",
            ))
        };
        links[index] = by_affix
            .clone()
            .filter(lies_deeper)
            .or_else(by_place)
            .or(by_affix);
    }

    let unmatched: FxHashSet<&str> = open
        .iter()
        .map(|&index| seekers[index].identity())
        .collect();
    if let ([only], 1, true) = (
        &sources.dockerfiles[..],
        unmatched.len(),
        links.iter().all(Option::is_none),
    ) {
        let source = sources.of_dockerfile(DockerBuild::of(*only));
        open.iter()
            .filter(|&&index| !seekers[index].runs_only_tools())
            .for_each(|&index| {
                links[index] = Some(
                    seekers[index].link(source.clone(), "there is no other image or Dockerfile"),
                )
            });
    }
    links
}

impl Seeker<'_> {
    fn link<'a>(&self, source: Source<'a>, evidence: &'static str) -> Link<'a> {
        Link {
            source,
            evidence,
            at: self.container.image.span,
        }
    }

    /// What tells this image from others. A placeholder goes by its workload's name.
    fn identity(&self) -> &str {
        self.name.as_deref().unwrap_or(self.workload.name)
    }

    /// Whether its command is a shell script of stock tools, which says that the image is a toolbox
    /// and not the module that happens to be near.
    fn runs_only_tools(&self) -> bool {
        let Some((first, rest)) = self.container.command.split_first() else {
            return false;
        };
        let may_be_the_app = |word: &str| match Program::of(paths::name(word)) {
            Program::OneShot | Program::Utility | Program::Idle => false,
            Program::Unknown => {
                word.starts_with('/')
                    || word.starts_with("./")
                    || word.ends_with(".sh")
                    || word == "exec"
            }
            _ => true,
        };
        Invocation::SHELLS.contains(&paths::name(first))
            && !rest
                .iter()
                .chain(&self.container.args)
                .flat_map(|text| text.split_whitespace())
                .any(may_be_the_app)
    }

    fn nearness(&self, path: &str) -> usize {
        paths::shared_depth(path, self.workload.home)
    }
}

fn configured<'a>(sources: &Sources<'a>, seeker: &Seeker) -> Option<Link<'a>> {
    let written = seeker.container.node["image"].str().unwrap_or("");
    let setting = sources
        .context
        .settings
        .links
        .iter()
        .find(|setting| names_image(&setting.image, written))?;
    let build = setting
        .dockerfile
        .as_ref()
        .and_then(|path| sources.context.store.find(path))
        .map(DockerBuild::of);
    let source = sources.complete(
        build.map_or(Builder::OfModule, Builder::Dockerfile),
        setting.module.as_deref(),
        seeker.container,
        setting.at,
    );
    Some(Link {
        source,
        evidence: "a [[link]] in the config says so",
        at: setting.at,
    })
}

fn from_recipe<'a>(
    sources: &Sources<'a>,
    seeker: &Seeker,
    recipes: &[&Recipe],
) -> Option<Link<'a>> {
    let store = sources.context.store;
    let image = ImageName::new(&seeker.container.image);
    let is_public = public::is_public(&seeker.container.image);
    let same_repository =
        |recipe: &Recipe| ImageName::new(&recipe.image).repository() == image.repository();
    let place = |recipe: &'_ Recipe| match (&recipe.module, &recipe.builder) {
        (None, Builder::Dockerfile(build)) => store.folder(build.file).to_owned(),
        (module, _) => module.clone().unwrap_or_default(),
    };
    let candidates = recipes.iter().copied().filter(|recipe| {
        (!is_public || same_repository(recipe))
            && (!is_for_development(store, recipe)
                || (same_repository(recipe) && ImageName::new(&recipe.image).tag == image.tag))
    });
    let best = paths::best_by(candidates, |recipe| {
        let tags = telling(image.tag).zip(telling(ImageName::new(&recipe.image).tag));
        let agree = tags.map(|(a, b)| a == b || (!stem(a).is_empty() && stem(a) == stem(b)));
        (
            agree != Some(false),
            seeker.nearness(&place(recipe)),
            tags.is_some_and(|(a, b)| a == b),
            agree == Some(true),
            same_repository(recipe),
        )
    });
    let resolve = |recipe: &Recipe| {
        sources.complete(
            recipe.builder.clone(),
            recipe.module.as_deref(),
            seeker.container,
            recipe.image.span,
        )
    };
    let chosen = *best.iter().rev().max_by_key(|recipe| recipe.author)?;
    let source = resolve(chosen);
    let is_the_same = |other: &Source| other.folder(sources) == source.folder(sources);
    let evidence = match chosen.author {
        Author::ComposeService => "Compose builds a service of the same name",
        Author::Compose => "Compose builds the image",
        Author::Script => "a script builds the image",
        Author::Plugin => "the build file names the image",
        Author::Skaffold => "Skaffold builds the image",
        Author::Pipeline => "a pipeline builds the image",
    };
    let is_settled = best.len() == 1
        || best
            .iter()
            .take(16)
            .all(|recipe| is_the_same(&resolve(recipe)));
    (is_settled && source.folder(sources).is_some()).then(|| Link {
        source,
        evidence,
        at: chosen.image.span,
    })
}

/// By the name of its Dockerfile or its target.
fn is_for_development(store: &Store, recipe: &Recipe) -> bool {
    let Builder::Dockerfile(build) = &recipe.builder else {
        return false;
    };
    let mut uses = sources::qualifier(store.name(build.file))
        .into_iter()
        .chain(build.target.as_deref());
    recipe.author <= Author::Compose && uses.any(|name| sources::SIDE_USES.contains(&name))
}

fn telling(tag: Option<&str>) -> Option<&str> {
    tag.filter(|tag| *tag != "latest" && !tag.contains(UNKNOWN))
}

/// A tag without the version at its end, as in `orders_1.2.0`.
fn stem(tag: &str) -> &str {
    let bare = tag.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if tag[bare.len()..].contains('.') {
        bare.trim_end_matches(['v', '-', '_'])
    } else {
        tag
    }
}
