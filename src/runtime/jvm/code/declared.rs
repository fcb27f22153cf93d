//! What one file declares: marks, exclusions and health indicators.

use std::ops::Range;

use super::file::{File, Method};
use super::{
    Code, DEREGISTRATIONS, HookSwitch, MARKS, Moment, OwnIndicator, SECURITY_CHAINS, STREAMS, Wait,
};
use crate::source::Span;
use crate::syntax::tokens::Kind;

/// Parts of names that mean a client of something shared.
const STORE_CLIENTS: [(&str, &str); 9] = [
    ("jdbc", "the database"),
    ("datasource", "the database"),
    ("entitymanager", "the database"),
    ("repository", "the database"),
    ("mongo", "MongoDB"),
    ("redis", "Redis"),
    ("dynamo", "DynamoDB"),
    ("kafka", "Kafka"),
    ("rabbit", "RabbitMQ"),
];

/// Ends of security patterns that cover the liveness group.
const OPEN_ACTUATOR: [&str; 4] = ["/actuator/**", "/health/**", "/health/*", "/liveness"];

impl File<'_> {
    pub fn scan(&self) -> Code {
        let (list, body) = (&self.tokens.list, self.body());
        let mut code = Code::default();
        if let Some(offset) = self.tokens.unbalanced {
            let (moment, at) = (
                Moment::CloseListener {
                    checks_context: true,
                },
                Span::new(self.id, offset..offset + 1),
            );
            let runs_at_shutdown = self.mentions(
                &body,
                &["PreDestroy", "ContextClosedEvent", "addShutdownHook"],
            );
            code.waits.extend(
                runs_at_shutdown
                    .then(|| Wait::unknown(moment, "its source has unbalanced brackets", at)),
            );
            return code;
        }
        for index in body
            .clone()
            .filter(|&index| index > 0 && list[index].kind == Kind::Name)
        {
            let name = list[index].text;
            code.marks.extend(
                self.mark(index)
                    .map(|mark| (mark, self.span(index..index + 1))),
            );
            code.mentions_indicators |=
                name.contains("HealthIndicator") || name.contains("HealthContributor");
            code.hook_switch = code.hook_switch.or_else(|| self.hook_switch(index));
            if list[index - 1].is("@") {
                let values = ["exclude", "excludeName"]
                    .into_iter()
                    .filter_map(|key| self.attribute(index, &[key]));
                let names = values.flatten().map(|at| list[at].text);
                code.excluded.extend(
                    names
                        .filter(|name| name.ends_with("AutoConfiguration"))
                        .map(str::to_owned),
                );
            }
        }
        if self.mentions(&body, &["permitAll"]) {
            let pattern = list
                .iter()
                .position(|own| OPEN_ACTUATOR.iter().any(|path| own.text.ends_with(path)));
            code.marks
                .extend(pattern.map(|at| ("open actuator", self.span(at..at + 1))));
        }
        code.waits = self.shutdown_waits(&body);
        if code.mentions_indicators {
            code.indicators.extend(
                self.methods
                    .iter()
                    .filter_map(|method| self.indicator_bean(method)),
            );
            code.indicators.extend(self.indicator_class());
        }
        code
    }

    /// What a name says by being used as it is here.
    fn mark(&self, index: usize) -> Option<&'static str> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let is_call = tokens.matches(index + 1, &["("]);
        // A pool that is only injected is Boot's. So is a builder, unless it is made here.
        let is_made = is_call || list[index - 1].is("extends");
        let sets_profile = || {
            list.get(index + 2)
                .is_some_and(|key| key.text.starts_with("spring.profiles."))
        };
        match list[index].text {
            "ThreadPoolTaskExecutor" if is_made => Some("own executor"),
            "ThreadPoolTaskScheduler" if is_made => Some("own scheduler"),
            name if name.ends_with("TaskExecutorBuilder") && !is_made => Some("executor builder"),
            name if name.ends_with("TaskSchedulerBuilder") && !is_made => Some("scheduler builder"),
            "setAdditionalProfiles"
            | "setActiveProfiles"
            | "addActiveProfile"
            | "setDefaultProfiles" => Some("profile"),
            "profiles"
                if is_call && list[index - 1].is(".") && !tokens.inside(index + 1).is_empty() =>
            {
                Some("profile")
            }
            "setProperty" if sets_profile() => Some("profile"),
            "setWaitForTasksToCompleteOnShutdown"
                if tokens.matches(index + 1, &["(", "true", ")"]) =>
            {
                Some("skips the phase")
            }
            "autoRegister" if tokens.matches(index + 1, &["=", "false"]) => Some("never registers"),
            "addShutdownHook" | "Signal" => Some("own hook"),
            "registerShutdownHook" if tokens.matches(index + 1, &["(", ")"]) => Some("own hook"),
            name => [&MARKS[..], &SECURITY_CHAINS, &STREAMS, &DEREGISTRATIONS]
                .into_iter()
                .flatten()
                .copied()
                .find(|mark| *mark == name),
        }
    }

    fn hook_switch(&self, index: usize) -> Option<HookSwitch> {
        let list = &self.tokens.list;
        let turns_off = matches!(
            list[index].text,
            "setRegisterShutdownHook" | "registerShutdownHook"
        ) && self.tokens.matches(index + 1, &["(", "false", ")"]);
        turns_off
            .then(|| self.method_around(index))?
            .filter(|method| self.name(method) == "main")?;
        let is_proven = self.mentions(&(0..list.len()), &["SpringBootApplication"])
            && !self.is_conditional(index);
        Some(HookSwitch {
            at: self.span(index + 2..index + 3),
            is_proven,
        })
    }

    fn indicator_bean(&self, method: &Method) -> Option<OwnIndicator> {
        let bean = self
            .bean(method)
            .filter(|_| self.result(method).ends_with("HealthIndicator"))?;
        let name = self
            .text_of(bean, &["value", "name"])
            .unwrap_or(self.name(method));
        Some(self.indicator(name, method.parameters.start..method.body.end, |_| true))
    }

    fn indicator_class(&self) -> Option<OwnIndicator> {
        let list = &self.tokens.list;
        let check = self
            .methods
            .iter()
            .find(|method| matches!(self.name(method), "health" | "doHealthCheck"))?;
        let class = self.class_around(check.name)?;
        list[class.name + 1..class.head.end]
            .iter()
            .find(|token| token.text.ends_with("HealthIndicator"))?;
        let own = list[class.name].text;
        // As with any bean, a name that starts with two capitals keeps them.
        let lowered = match own.split_at_checked(1) {
            Some((first, rest)) if !rest.starts_with(char::is_uppercase) => {
                first.to_lowercase() + rest
            }
            _ => own.into(),
        };
        let name = self
            .stereotype(&class)
            .and_then(|at| self.text_of(at, &["value"]))
            .unwrap_or(&lowered);
        let is_type = |name: &str| name != own && name.starts_with(char::is_uppercase);
        Some(self.indicator(name, class.name + 1..class.body.end, is_type))
    }

    fn indicator(
        &self,
        bean: &str,
        code: Range<usize>,
        counts: impl Fn(&str) -> bool,
    ) -> OwnIndicator {
        let client = |at: usize| {
            let token = Some(&self.tokens.list[at])
                .filter(|own| own.kind == Kind::Name && counts(own.text))?;
            // Kafka Streams reports the state of its own threads.
            let name =
                Some(token.text.to_ascii_lowercase()).filter(|name| !name.contains("streams"))?;
            let (_, what) = STORE_CLIENTS.iter().find(|(part, _)| name.contains(part))?;
            Some((*what, self.span(at..at + 1)))
        };
        OwnIndicator {
            id: bean.trim_end_matches("HealthIndicator").into(),
            store: code.into_iter().find_map(client),
        }
    }
}
